"""Reading and writing files: tables, JSON Lines, checksummed folders and versions, with secrets redacted."""
