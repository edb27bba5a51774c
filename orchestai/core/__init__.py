"""The types and pure functions that every other layer shares. Nothing here touches a file."""
