"""The network (torch), its export, and the runtime that serves the export (no torch)."""
