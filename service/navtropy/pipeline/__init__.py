"""The one path from clicks to results, which every command shares."""
