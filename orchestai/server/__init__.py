"""The HTTP server: the application, and the guards in front of it."""
