from django.db.models import Count

from retrieval.reviews.models import REVIEWS_NEEDED, Review
from retrieval.searches.access import fully_reviewed
from retrieval.searches.models import Search


@fully_reviewed.implement
def candidates_with_enough_reviews(search: Search) -> set[int]:
    reviews = Review.objects.filter(candidate__search=search).values("candidate").annotate(count=Count("pk"))
    return set(reviews.filter(count__gte=REVIEWS_NEEDED).values_list("candidate", flat=True))
