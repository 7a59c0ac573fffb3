"""Every bound on files and clients. Exceeding one gives a diagnostic or an error that names it."""

MIB = 1 << 20

AGENT_FILE_BYTES = MIB
SETTINGS_FILE_BYTES = 8 * MIB
DATA_NODES = 50_000
DATA_DEPTH = 64
DATA_CHARACTERS = MIB
DIAGNOSTICS_PER_FILE = 100
REFERENCES_PER_FILE = 50
SKILLS_PER_FOLDER = 1_000
"""Past these two, a missing script, skill or agent is not reported."""
RIVALS_OF_A_FIX = 20
"""Each is ranked again for every fix that is tried, so a fix with more is withheld."""
PERMISSION_RULES = 1_000
"""Of those in settings that apply to every agent."""
FOLDER_ENTRIES = 50_000
FOLDER_DEPTH = 32
IGNORE_FILE_BYTES = 8 * MIB
GIT_INDEX_BYTES = 128 * MIB
COMMIT_LISTING_BYTES = 256 * MIB
CHECKOUT_ENTRIES = 200_000
CHECKOUT_BYTES = 512 * MIB
"""These two are of the part of a commit that the hosts look at."""
PATTERN_STEPS = 100_000_000
"""About a second of matching. A step is the time that one remembered character takes."""
PATTERN_STEPS_PER_PATH = 15_000

REQUEST_BYTES = 8 * MIB
ALL_REQUESTS_BYTES = 32 * MIB
BATCH_REQUESTS = 50_000
CONNECTIONS = 512
VIEWS = 256
SUBSCRIPTIONS = 256
PATH_CHARACTERS = 4096
PATH_FOLDERS = 256
"""Of a client's PATH. Later ones are not searched for tools."""

LOG_FILE_BYTES = 4 * MIB
"""Where the log of a daemon that nobody started by hand rotates."""
