"""Tables and CIFs in, tables out."""
