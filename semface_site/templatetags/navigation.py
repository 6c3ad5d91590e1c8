"""The site's main menu and a gallery's tabs, each limited to what the user's role may open."""

from dataclasses import dataclass
from typing import Any

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from records.accounts.access import staff
from records.accounts.models import Role, User
from records.gallery.models import Gallery

register = template.Library()

EVERYONE = tuple(Role)
SEARCHERS = (Role.RESEARCHER, Role.INVESTIGATOR)


@dataclass(frozen=True)
class Item:
    label: Any
    url_name: str
    roles: tuple[Role, ...]
    purpose: str = ""
    """The kind of gallery that has this tab, if not both."""
    shows_people: bool = False


MENU = (
    Item(_("Dashboard"), "dashboard:home", EVERYONE),
    Item(_("Galleries"), "gallery:list", EVERYONE),
    Item(_("Studies"), "crowd:studies", (Role.RESEARCHER,)),
    Item(_("Cases"), "cases:list", (Role.INVESTIGATOR,)),
    Item(_("Interviews"), "interviews:list", SEARCHERS),
    Item(_("Videos"), "aggregation:list", SEARCHERS),
    Item(_("Searches"), "searches:list", SEARCHERS),
    Item(_("Data protection"), "protection:home", (Role.DATA_PROTECTION,)),
)
GALLERY_TABS = (
    Item(_("Faces"), "gallery:detail", EVERYONE, shows_people=True),
    Item(_("Labels"), "crowd:labels", (Role.RESEARCHER,), shows_people=True),
    Item(_("Training"), "training:runs", (Role.RESEARCHER,)),
    Item(_("Evaluation"), "evaluation:list", (Role.RESEARCHER,), purpose=Gallery.Purpose.RESEARCH),
    Item(_("Memory studies"), "memory:list", (Role.RESEARCHER,), purpose=Gallery.Purpose.RESEARCH),
    Item(_("Custodians"), "gallery:custodians", EVERYONE, purpose=Gallery.Purpose.CASEWORK),
    Item(_("Search settings"), "searches:noise", (Role.ADMINISTRATOR,)),
    Item(_("Settings"), "gallery:settings", (Role.ADMINISTRATOR, Role.DATA_PROTECTION)),
)


@register.inclusion_tag("ui/links.html")
def main_menu(request: HttpRequest) -> dict[str, Any]:
    return _links(request, MENU)


@register.inclusion_tag("ui/links.html")
def gallery_tabs(request: HttpRequest, gallery: Gallery) -> dict[str, Any]:
    may_browse = gallery.is_browsable_by(staff(request))
    tabs = tuple(
        tab
        for tab in GALLERY_TABS
        if tab.purpose in ("", gallery.purpose) and (may_browse or not tab.shows_people)
    )
    return _links(request, tabs, gallery.pk)


def _links(request: HttpRequest, items: tuple[Item, ...], *url_args: int) -> dict[str, Any]:
    user = request.user
    allowed = [item for item in items if isinstance(user, User) and user.acts_as(*item.roles)]
    links = [(item.label, reverse(item.url_name, args=url_args)) for item in allowed]
    containing = [url for _label, url in links if request.path.startswith(url) and url != "/"]
    return {"links": links, "current": max(containing, key=len, default=request.path)}
