"""The event clock of live input: up to what time all clicks can be taken to have arrived.

Two kinds of time appear here. *Event time* is that of the clicks. *Uptime* is how long the sources
have been watched: it stands still while navtropy is stopped or cannot reach them.
"""
