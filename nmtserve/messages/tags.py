"""Tags and character references, as they occur inside a message or a plain text."""

# <b>, </b>, <a href="/">, <br/>, and react-i18next's <0>
TAG = r"<(?P<slash>/?)(?P<tag>[A-Za-z0-9][\w:.-]{0,60}+)(?:\s[^<>]{0,500})?/?>"
CHARACTER_REFERENCE = r"&#?\w{1,31};"  # &amp;, &#39;
