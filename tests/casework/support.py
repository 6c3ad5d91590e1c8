from records.cases import cases
from records.cases.models import Case


def authorised_case(gallery, owner, *colleagues):
    """An open case that may search the casework gallery, with all these users assigned."""
    case = cases.open_case(
        reference=f"CR-{Case.objects.count() + 1}", purpose="Robbery at a petrol station", by=owner
    )
    for user in colleagues:
        cases.assign(case, user, by=owner)
    cases.authorise(case, gallery=gallery, granted_by="Duty inspector", basis="Order 17", by=owner)
    return case
