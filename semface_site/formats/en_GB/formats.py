"""One way to write a time on every page, with its zone. Django's British default has a 12-hour clock."""

TIME_FORMAT = "H:i T"
DATETIME_FORMAT = "j M Y, H:i T"
