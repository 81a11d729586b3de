"""`rackwright review` and `rackwright diagram`, which present a Pulumi preview as Markdown or Mermaid."""
