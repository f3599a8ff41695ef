"""What a person looks at in the viewer. Nothing here changes a memory."""
