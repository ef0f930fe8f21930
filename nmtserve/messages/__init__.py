"""The syntax of software's messages: placeholders, plurals, ICU and access keys. Models and catalogues both use it."""
