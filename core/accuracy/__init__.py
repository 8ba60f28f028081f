"""Assessing a finished map: sampling design, estimates of accuracy and area."""
