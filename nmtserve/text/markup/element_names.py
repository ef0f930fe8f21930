"""The kinds of element in HTML, and the inline ones of XML."""

# These have no content and no end tag.
VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
# A "<" inside these starts no tag.
RAW_TEXT = frozenset(("script", "style", "textarea"))
# Their end tags may be left out: the next element of the same name closes them.
IMPLIED_END = frozenset("p li dt dd td th tr option thead tbody tfoot rt rp".split())

INLINE = frozenset(
    """
    a abbr acronym b bdi bdo big button cite code data del dfn em font i img input ins kbd label mark math nobr picture
    q ruby s samp small span strike strong sub sup svg time tt u var wbr
    """.split()
)
# No sentence runs across the start or the end of these.
BLOCKS = frozenset(
    """
    address article aside blockquote body br caption dd details dialog div dl dt fieldset figcaption figure footer form
    h1 h2 h3 h4 h5 h6 head header hr html legend li link main meta nav ol optgroup option p pre section select summary
    table tbody td textarea tfoot th thead title tr ul
    """.split()
)
# Their content is never translated.
UNTRANSLATED = frozenset("script style code pre kbd samp var textarea svg math".split())
# Side by side, these are a menu and not a sentence.
CONTROLS = frozenset(("a", "button", "label"))

# XLIFF's inline elements, and common ones.
XML_INLINE = frozenset("g pc mrk x bx ex ph sc ec sm em b i u strong span sub sup".split())
# These always continue the text before them, and are never items of their own.
XML_CODES = frozenset(("g", "pc", "mrk", "sub", "sup"))
