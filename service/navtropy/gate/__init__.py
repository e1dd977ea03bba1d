"""The release gate: did the visitors of a release, or those after a time, come to harm?"""
