"""The explorer: a model as one HTML page, which needs no server and no network."""

# Near the start of page/page.html. A command replaces a file that has it.
SIGNATURE = b'<meta name="generator" content="sumparts explorer">'
