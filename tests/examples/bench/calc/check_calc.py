import unittest

from calc import add


class Add(unittest.TestCase):
    def test_two_and_three_make_five(self):
        assert add(2, 3) == 5
