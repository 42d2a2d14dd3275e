"""A second reader of the stored formats. It follows docs/reference/formats.md, and imports nothing from war-env."""
