"""How a request as a whole can be mistreated. Saved cases hold these words, with "read-" before a valid read's."""

ACCEPTED = "accepted"
REFUSED = "refused"
WRONG_CODE = "wrong-code"
WORDING = "wording"
SERVER_ERROR = "server-error"
CRASH = "crash"
HANG = "hang"
UNREADABLE = "unreadable"  # its table, afterwards
TOO_LARGE = "too-large"  # its answer
FREQUENT = "frequent"  # of server errors that pass

# How a target that cannot take some valid feature shows that when the feature is in an invalid request.
ECHOES = {REFUSED: (WRONG_CODE, WORDING), SERVER_ERROR: (SERVER_ERROR,), CRASH: (CRASH,), HANG: (HANG,)}
# These leave nothing else about the request to be judged.
FATAL = (REFUSED, SERVER_ERROR, CRASH, HANG)
