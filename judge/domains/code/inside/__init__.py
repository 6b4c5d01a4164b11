"""What runs in the sandbox. It imports only the standard library, and nothing outside this folder.

A SandboxFusion server may have an older Python, so it keeps to what Python 3.9 has.
"""
