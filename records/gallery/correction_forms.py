from typing import Any

from django import forms
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from foundation.ui.forms import DateInput
from records.gallery import fields, particulars
from records.gallery.galleries import clean_name
from records.gallery.models import NAME_LENGTH, Photo, Subject
from records.gallery.values import Sex
from semface_core.errors import RefusedInputError

FIELD = "field_"


def _subject_with_key(beside: Subject, key: str) -> Subject:
    if found := beside.gallery.subjects.filter(key=clean_name(key)).first():
        return found
    raise forms.ValidationError(_("Nobody in this gallery has that key. A subject's page shows theirs."))


class RecordForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=NAME_LENGTH)
    key = forms.CharField(
        label=_("Key"),
        max_length=NAME_LENGTH,
        help_text=_("What tells this person from others in a manifest, such as a custody number."),
    )

    def __init__(self, subject: Subject, data: Any = None) -> None:
        super().__init__(data, initial={"name": subject.name, "key": subject.key})
        self.record: dict[str, Any] = {}
        stored = particulars.record_of(subject)
        for name in (*fields.LABELS, *sorted(subject.fields.keys() - fields.LABELS.keys()), fields.EXPIRY):
            field = self.fields[FIELD + name] = forms.CharField(label=fields.label_of(name), required=False)
            is_height = name == fields.HEIGHT
            self.initial[FIELD + name] = (
                fields.as_text(name, stored.get(name)) if is_height else stored.get(name)
            )
            if name in fields.DATES:
                field.widget = DateInput()
        self.fields[FIELD + fields.SEX].widget = forms.Select(choices=[("", _("Not known")), *Sex.choices])
        self.fields[FIELD + fields.HEIGHT].help_text = _("Such as 175 cm or 5 ft 9.")
        self.fields[FIELD + fields.EXPIRY].help_text = _("After this day, this person is erased.")
        self.fields["new_label"] = forms.CharField(
            label=_("Name of a new field"), required=False, max_length=100
        )
        self.fields["new_value"] = forms.CharField(label=_("Value of the new field"), required=False)

    def clean(self) -> None:
        given = dict(self.cleaned_data)
        self.record = {particulars.NAME: given.get("name")}
        typed = {
            name: (name.removeprefix(FIELD), text) for name, text in given.items() if name.startswith(FIELD)
        }
        if given.get("new_value"):
            typed["new_value"] = given.get("new_label", ""), given["new_value"]
        for name, (heading, text) in typed.items():
            try:
                self.record |= fields.read_fields({heading: text})
            except RefusedInputError as error:
                self.add_error(name, str(error))


class MergeForm(forms.Form):
    into = forms.CharField(label=_("Key of the record that stays"), max_length=NAME_LENGTH)

    def __init__(self, subject: Subject, data: Any = None) -> None:
        super().__init__(data)
        self.subject = subject

    def clean_into(self) -> Subject:
        other = _subject_with_key(self.subject, self.cleaned_data["into"])
        return other.merged_into or other


class RoleForm(forms.Form):
    role = forms.ChoiceField(
        label=_("Put back as"),
        widget=forms.RadioSelect,
        choices=[(role.value, role.label) for role in Subject.ROLES_IN_USE],
    )


class PhotosForm(forms.Form):
    SPLIT, MOVE, REMOVE, ACCEPT = "split", "move", "remove", "accept"
    use_required_attribute = False

    photos = forms.ModelMultipleChoiceField(
        Photo.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        error_messages={
            "required": _("Tick at least one photo."),
            "invalid_choice": _("One of those photos has just been moved or removed."),
        },
    )
    change = forms.ChoiceField(
        label=_("The ticked photos"),
        widget=forms.RadioSelect,
        choices=[
            (SPLIT, _("Show someone who is not enrolled: give them a new record")),
            (MOVE, _("Show someone who is enrolled: move them to that record")),
            (REMOVE, _("Should not be here: remove them")),
            (ACCEPT, _("Show this person after all: add them to this record")),
        ],
    )
    key = forms.CharField(
        label=_("The other person's key"),
        help_text=_("Such as their custody number."),
        max_length=NAME_LENGTH,
    )
    name = forms.CharField(label=_("The new record's name"), required=False, max_length=NAME_LENGTH)

    def __init__(self, subject: Subject, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.subject = subject
        self.fields["key"].required = data is None or data.get("change") in (self.SPLIT, self.MOVE)
        photos = Photo.objects.filter(Q(subject=subject) | Q(kept_for=subject))
        self.fields["photos"].queryset = photos.order_by(F("kept_for").asc(nulls_first=True), "created_at")  # type: ignore[attr-defined]
        if not subject.photos_aside.exists():
            change: Any = self.fields["change"]
            change.choices = change.choices[:-1]

    def clean(self) -> None:
        change, key = self.cleaned_data.get("change"), self.cleaned_data.get("key")
        if change == self.MOVE and key:
            try:
                self.cleaned_data["to"] = _subject_with_key(self.subject, key)
            except forms.ValidationError as error:
                self.add_error("key", error)
