"""Harbor's Agent Trajectory Interchange Format, as an input."""

NAME = "atif"
# The key, in any `extra`, under which an export of Wakeline's keeps what ATIF has no field for:
# the events that the object stands for, each without the attributes that its fields state.
OWN_KEY = "wakeline"
