"""Subtitles. A sentence is translated whole across its cues, and then shared out over them again.

`srt.py` and `ass.py` find a file's `cues.py`. `turns.py` takes what each speaker says out of a cue, and `rolling.py`
finds the turns that only repeat a line. `sentences.py` joins the others into segments. `lines.py` shares each
translation out over its cues and their lines, and `timing.py` gives its words their times.
"""
