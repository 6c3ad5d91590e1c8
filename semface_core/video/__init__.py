"""From a video file to the people in it: decoding, finding, tracking and grouping faces."""
