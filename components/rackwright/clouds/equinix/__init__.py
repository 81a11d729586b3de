"""The EquinixMetal cloud. The Equinix Metal service closed on 2026-06-30."""
