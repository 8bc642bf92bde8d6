"""Measures inspection by itself: recall, false alarms and speed."""
