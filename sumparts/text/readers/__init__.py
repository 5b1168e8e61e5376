"""The text inside tables, JSON, HTML pages, folders and archives."""
