from django.contrib.auth.views import LogoutView
from django.urls import path

from records.accounts import account_views, audit_views, sign_in_views, views

app_name = "accounts"

urlpatterns = [
    path("sign-in/", sign_in_views.PasswordStep.as_view(), name="sign_in"),
    path("sign-in/code/", sign_in_views.CodeStep.as_view(), name="sign_in_code"),
    path("sign-in/provider/", sign_in_views.go_to_provider, name="provider"),
    path("sign-in/provider/return/", sign_in_views.return_from_provider, name="provider_return"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("account/", account_views.account, name="account"),
    path("account/two-factor/", account_views.two_factor_settings, name="two_factor"),
    path("account/tokens/", account_views.token_list, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", account_views.revoke_token, name="revoke_token"),
    path("users/", views.user_list, name="users"),
    path("users/<int:user_id>/", views.user_detail, name="user"),
    path("users/<int:user_id>/password/", views.reset_password, name="reset_password"),
    path("users/<int:user_id>/two-factor/", views.reset_two_factor, name="reset_two_factor"),
    path("audit/", audit_views.audit_log, name="audit"),
    path("audit/export/", audit_views.export_audit_log, name="export_audit"),
]
