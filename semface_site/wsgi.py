from django.core.wsgi import get_wsgi_application
from django.urls import reverse

application = get_wsgi_application()
# Import every view before the server forks, so that no visitor waits for it.
reverse("accounts:sign_in")
