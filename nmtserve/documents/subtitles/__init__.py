"""Subtitles: `cues` translates sentences across them, and each format finds its cues."""
