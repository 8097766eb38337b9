"""What one request may hold, and how much may wait."""

BODY_BYTES = 1_000_000
TURNS = 1000
PERSONA_SENTENCES = 200
CANDIDATES = 1000
K = 100
BATCH = 64
FILTER_COLUMNS = 20
FILTER_VALUES = 100

WAITING = 256  # queries in a worker's queue
WAIT_SECONDS = 2  # of the oldest of them
OPEN_REQUESTS = 512  # in a worker, those whose bodies are still arriving included
BODY_SECONDS = 30
RETRY_SECONDS = 1
STOP_SECONDS = 30  # that open requests get when the server is stopped
