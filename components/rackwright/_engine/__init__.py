"""The only code that may use an undocumented part of Pulumi.

tests/lab/test_engine_contract.py checks each such use against the real CLI, and pyproject.toml puts an upper
bound on the SDK. Raise that bound only when the test passes with the newer SDK.
"""
