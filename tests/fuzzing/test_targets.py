"""The fuzzer's seeds and checks keep working, which takes no atheris."""

import pytest

from tests.fuzzing.mutation import Mutator, words_in
from tests.fuzzing.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_reach_calls_and_their_mutants_pass(tmp_path_factory, name):
    target = TARGETS[name]
    seeds = list(target.seeds())
    read = [each for seed in seeds for each in target.check(seed, tmp_path_factory.mktemp("seed"))]
    assert {"tool.pre", "tool.post"} <= {event.name for event in read}

    mutate = Mutator(seeds, words_in(target.sources()), lambda line, _: line[: len(line) // 2])
    for number in range(40):
        mutant = mutate(seeds[number % len(seeds)], 1 << 20, number)
        target.check(mutant, tmp_path_factory.mktemp("mutant"))
