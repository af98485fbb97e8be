"""The help for the options that choose sessions, for which `selection` need not be imported."""

OPTIONS = """
Choosing sessions (which never changes a session's lifetime figures):
  -C DIR              Look for the checkout from DIR upward.
  --root DIR          Read only this folder of logs; may be repeated.
  --name NAME         The checkout's project folder, in place of the derived name.
  -A, --any-checkout  Every session under the roots; needs no checkout.
  --harness NAME      Only this harness.
  --since T           Only sessions active since T: an ISO date or time, today,
                      yesterday, 7d, 12h.
  --until T           Only sessions active by T.
  --session ID        A whole id, a unique prefix, or "last"; also in place of FILE.
  --commit REVISION   Only the sessions that made this commit, or those in this range.
  --strict            Check every line, and exit 1 if one is damaged or unread.
  --no-cache          Neither read nor write the cache.
"""
