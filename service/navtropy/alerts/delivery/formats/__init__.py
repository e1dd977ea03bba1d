"""What each kind of receiver is sent.

To add one, write a subclass of `Format` in a file here, list it in `registry.py`, and add its name
to `FormatName` in `config/receivers.py`.
"""
