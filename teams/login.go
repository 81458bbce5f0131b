package teams

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// App is an app registration in Entra, and the file that holds its sign-in.
type App struct {
	Tenant    string
	ClientID  string
	TokenFile string
	Channels  bool // a sign-in asks for channels too, which takes an admin's consent

	URL, LoginURL string            // empty means the global cloud's
	Transport     http.RoundTripper // nil means http.DefaultTransport

	// Unsaved, if set, is told when a refreshed token cannot be written. The
	// client goes on with the one in its memory.
	Unsaved func(error)

	// Observe, if set, is told of each try at a request to Graph. It must not block.
	Observe func(Exchange)
}

func (a App) graph() string { return strings.TrimRight(cmp.Or(a.URL, DefaultURL), "/") }

func (a App) client() *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: a.Transport, CheckRedirect: stay}
}

// Scopes returns the delegated permissions that a sign-in asks for.
func (a App) Scopes() []string {
	scopes := []string{"User.Read", "Chat.ReadWrite"}
	if a.Channels {
		scopes = append(scopes, "ChannelMessage.Send", "ChannelMessage.Read.All", "ChannelMessage.ReadWrite", "ChannelMember.Read.All")
	}
	return append(scopes, "offline_access")
}

// oauth returns the app for package oauth2, and the context to use it with.
func (a App) oauth(ctx context.Context) (*oauth2.Config, context.Context) {
	base := strings.TrimRight(cmp.Or(a.LoginURL, DefaultLoginURL), "/") + "/" + url.PathEscape(a.Tenant) + "/oauth2/v2.0/"
	return &oauth2.Config{
		ClientID: a.ClientID,
		Scopes:   a.Scopes(),
		Endpoint: oauth2.Endpoint{
			AuthURL: base + "authorize", TokenURL: base + "token", DeviceAuthURL: base + "devicecode",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}, context.WithValue(ctx, oauth2.HTTPClient, a.client())
}

// Login signs a person in through a browser on this machine, with PKCE, and
// writes the token file. It calls open with the address to visit, and listens
// on loopback until the browser comes back.
func (a App) Login(ctx context.Context, open func(url string)) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("no port on localhost for the browser to return to: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	config, ctx := a.oauth(ctx)
	config.RedirectURL = "http://localhost:" + port
	state, verifier := rand.Text(), oauth2.GenerateVerifier()

	returned := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: timeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the sign-in that docket is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this window and go back to docket.")
		select {
		case returned <- r.URL.Query():
		default:
		}
	})}
	go server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	defer func() {
		grace, cancel := context.WithTimeout(ctx, time.Second) // for the page to reach the browser
		defer cancel()
		_ = server.Shutdown(grace)
		server.Close()
	}()

	open(config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("prompt", "select_account")))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-returned:
		if answer.Has("error") {
			return explain(answer.Get("error"), answer.Get("error_description"))
		}
		return a.keep(config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier)))
	}
}

// LoginByCode is [App.Login] for a machine without a browser: show gets an
// address to visit anywhere, and the code to enter there. Many tenants block it.
func (a App) LoginByCode(ctx context.Context, show func(url, code string)) error {
	config, ctx := a.oauth(ctx)
	grant, err := config.DeviceAuth(ctx)
	if err != nil {
		return loginError(err)
	}
	show(grant.VerificationURI, grant.UserCode)
	token, err := config.DeviceAccessToken(ctx, grant)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return signInError("the code expired before anyone entered it; run docket login teams again")
	}
	return a.keep(token, err)
}

func (a App) keep(token *oauth2.Token, err error) error {
	if err != nil {
		return loginError(err)
	}
	if token.RefreshToken == "" {
		return signInError("Microsoft gave no refresh token, so the sign-in would last an hour; grant the app offline_access")
	}
	_, err = save(a.TokenFile, token)
	return err
}

// loginError tells a refusal, which needs a person, from a failure that may pass.
func loginError(err error) error {
	e, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return &noReplyError{"signing in to Teams", withoutURL(err)}
	case e.ErrorCode == "" || e.ErrorCode == "temporarily_unavailable" ||
		e.Response.StatusCode >= http.StatusInternalServerError || e.Response.StatusCode == http.StatusTooManyRequests:
		return &noReplyError{"signing in to Teams", fmt.Errorf("Microsoft answered %d", e.Response.StatusCode)}
	}
	return explain(e.ErrorCode, e.ErrorDescription)
}

// remedies are by Entra's error code.
var remedies = map[string]string{
	"AADSTS65001":   "nobody has consented to the app's permissions; have an admin grant them, then run docket login teams",
	"AADSTS7000218": `the app is not a public client; turn on "Allow public client flows" in its registration, then run docket login teams`,
	"AADSTS700082":  "the Teams sign-in has expired; run docket login teams",
	"AADSTS53003":   "a Conditional Access policy blocks this way of signing in; run docket login teams without --device-code, or ask an admin",
	"AADSTS50011":   `the app does not know the redirect address; add http://localhost under "Mobile and desktop applications" in its registration`,
	"AADSTS700016":  "the tenant has no app with this id; check teams.clientId and teams.tenant",
	"AADSTS90002":   "there is no such tenant; check teams.tenant",
}

func explain(code, description string) error {
	if number, _, _ := strings.Cut(description, ":"); remedies[number] != "" {
		return signInError(remedies[number] + " (" + number + ")")
	}
	return signInError(fmt.Sprintf("Microsoft refused the Teams sign-in (%s); run docket login teams", brief(cmp.Or(description, code))))
}
