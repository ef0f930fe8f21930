"""Text to pieces and back, keeping the place of each piece in the text.

`base` has the protocol, and `sentencepiece`, `moses` and `opennmt` each implement it with one library. The last two
libraries keep no places, so `offsets` finds them afterwards.
"""
