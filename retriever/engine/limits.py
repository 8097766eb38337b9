"""The engine's defaults and limits. Plain Python, so that `--help` can show them quickly."""

RECALL_TARGET = 0.97  # on the model's own queries; it leaves a margin for other conversations
SHORTLIST = 160  # the replies that are re-ranked
MOST_REPLIES = 100_000
MOST_EXPLAINED = 200  # persona sentences; each is a pass over all the others
MOST_TEMPERATURE = 10
