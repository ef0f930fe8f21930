"""Word, PowerPoint and Excel, which all keep text in `runs`, and OpenDocument."""
