"""The saved model: its contents, its file, its guards and its formula."""
