from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from records.accounts import views

app_name = "accounts"

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("account/", views.account, name="account"),
    path("users/", views.user_list, name="users"),
    path("users/<int:user_id>/", views.user_detail, name="user"),
    path("users/<int:user_id>/password/", views.reset_password, name="reset_password"),
    path("audit/", views.audit_log, name="audit"),
]
