"""What every witness is told. Interviews cite a version, so add a new one and never edit an old one."""

from django.utils.translation import gettext_lazy as _

INSTRUCTIONS = {
    1: (
        _("You will describe the person in your own words, then compare them with other faces."),
        _("None of the faces that you will see is a suspect. They are only there to compare with."),
        _("Answer from your own memory, not from anything you have heard, read or seen since."),
        _("Do not guess. “Not sure” is a useful answer, and you can skip any feature that you did not see."),
        _("Take your time. You can pause, and you can change your answers until you finish."),
        _("The person may not be among those we can search for. You will not be told how well you did."),
    ),
    2: (
        _("You will describe the person in your own words, answer some questions, and look at other faces."),
        _("None of the faces that you will see is a suspect. They are only there to compare with."),
        _("Answer from your own memory, not from anything you have heard, read or seen since."),
        _("Do not guess. “Not sure” and “I didn't see” are useful answers."),
        _("Take your time. You can pause, and you can change your answers until you finish."),
        _("The person may not be among those we can search for. You will not be told how well you did."),
    ),
}
CURRENT_VERSION = max(INSTRUCTIONS)
