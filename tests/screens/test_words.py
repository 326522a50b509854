import pytest

from qaloop.screens.words import SUBMITTING, leaves

LOGOUT_NAMES = """Log-out, SIGN OUT, Se déconnecter, Cerrar sesión, Sair, Esci, Afmelden, Logga ut,
    Wyloguj się, Odhlásit se, ÇIKIŞ YAP, Đăng xuất, Αποσύνδεση, Выход, تسجيل الخروج, लॉग आउट,
    ออกจากระบบ, 退出登录, ログアウトする, 로그아웃"""
LOGOUT_ADDRESSES = """/LogOut /log%6Fut /log%256Fut /users/signOut /dologout.php /logoutall /logout2 /sign.out
    /index.php?do=log+out /#/log/out /deconnexion /cerrar-sesion /%E7%99%BB%E5%87%BA /connect/endsession"""


@pytest.mark.parametrize("name", LOGOUT_NAMES.split(","))
def test_a_logout_is_known_by_its_name(name):
    assert leaves(name, "/a")


@pytest.mark.parametrize("address", LOGOUT_ADDRESSES.split())
def test_a_logout_is_known_by_its_address(address):
    assert leaves("", address)


@pytest.mark.parametrize(
    "address", ["/blog/outdoor", "/catalog-outlet", "/design-office", "/login", "/quite"]
)
def test_an_address_that_only_resembles_a_logout_is_none(address):
    assert not leaves("", address)


@pytest.mark.parametrize(
    "name", ["Bookmarks", "Postpone", "Orders", "Payments", "Add-ons", "Add another", "Go back", "Filters"]
)
def test_a_name_that_only_begins_like_a_submit_button_is_none(name):
    assert not SUBMITTING.match(name)


@pytest.mark.parametrize("name", ["Book", "Post comment", "+ Add", "Save…", "Login", "Go", "OK", "Speichern"])
def test_a_submit_button_is_known_by_its_first_word(name):
    assert SUBMITTING.match(name)
