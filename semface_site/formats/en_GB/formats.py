"""One way to write a time on every page. Django's British default has a 12-hour clock."""

TIME_FORMAT = "H:i"
DATETIME_FORMAT = "j M Y, H:i"
