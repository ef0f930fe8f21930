"""Subtitles. A sentence is translated whole across its cues, and then shared out over them again.

`srt.py` and `ass.py` find a file's `cues.py`. `turns.py` takes what each speaker says out of a cue, `sentences.py`
joins those turns into segments, and `lines.py` shares each translation out over its cues and their lines.
"""
