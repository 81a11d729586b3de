"""Equinix Metal. The service closed on 2026-06-30."""
