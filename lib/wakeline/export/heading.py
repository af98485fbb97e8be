"""Mask what an export takes from a session's listing, and not from its masked events."""

from __future__ import annotations

from wakeline.events import known
from wakeline.history.survey import Session
from wakeline.masking import Masker, mask_id


def masked(session: Session, masker: Masker) -> Session:
    """A copy to show. The archive may not know it by its id."""
    attrs = masker.attrs(known(cwd=session.cwd, parent_session=session.parent))
    return session._replace(
        id=mask_id(session.id),
        harnesses=tuple(map(masker.text, session.harnesses)),
        cwd=attrs.get("cwd"),
        parent=attrs.get("parent_session"),
    )
