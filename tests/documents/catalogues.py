"""A small catalogue of each format."""


def android(body):
    return f'<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">{body}</resources>'


def xliff(body):
    root = '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
    return f'{root}<file source-language="en" datatype="plaintext" original="a"><body>{body}</body></file></xliff>'


def xliff2(body):
    root = '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en">'
    return f'{root}<file id="a">{body}</file></xliff>'


PO = r"""#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. A menu item
msgid "_Open the door\n"
msgstr ""

#, c-format
msgid "%s has %d \"red\" house."
msgid_plural "%s has %d \"red\" houses."
msgstr[0] ""
msgstr[1] ""
"""
ANDROID = r"""
    <string name="brand" translatable="false">Red House</string>
    <string name="open">Don\'t open the <b>door</b> of the hotel, <xliff:g id="who">%s</xliff:g>.</string>
    <string-array name="parts">
        <item>The window</item>
        <item>@string/open</item>
    </string-array>
    <plurals name="n">
        <item quantity="one">%d house</item>
        <item quantity="other">%d houses</item>
    </plurals>
"""
XLIFF = """
  <trans-unit id="a">
    <source>Open the <g id="1">door</g> for <x id="2"/>.</source>
    <note>A button</note>
  </trans-unit>
  <trans-unit id="b" translate="no"><source>Red House</source></trans-unit>
"""
XLIFF2 = """
  <unit id="a">
    <segment>
      <source>{VAR_PLURAL, plural, =0 {no door} other {<ph id="0" equiv="INTERPOLATION"/> doors}}</source>
    </segment>
  </unit>
"""
JSON = """{
  "menu": {"open": "Open the door of $t(menu.name).", "name": "the hotel"},

  "item_one": "{{count}} house",
  "item_other": "{{count}} houses",
  "gender_other": "Other",
  "size": 3
}
"""
ARB = """{
  "@@locale": "en",
  "doors": "We have {n, plural, one {{n} door} other {{n} doors}}.",
  "@doors": {"description": "How many", "placeholders": {"n": {"type": "int"}}}
}
"""
SAMPLES = {
    "app.pot": ("po", PO),
    "strings.xml": ("android", android(ANDROID)),
    "one.xlf": ("xliff", xliff(XLIFF)),
    "two.xlf": ("xliff", xliff2(XLIFF2)),
    "en.json": ("json", JSON),
    "en.arb": ("arb", ARB),
}
