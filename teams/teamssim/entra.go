package teamssim

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// The kinds of secret that the sign-in hands out. Each begins with its kind.
const (
	accessToken  = "access"
	refreshToken = "refresh"
	authCode     = "code"
	deviceCode   = "device"
)

var lifetimes = map[string]time.Duration{
	accessToken: time.Hour, refreshToken: 90 * 24 * time.Hour, authCode: 10 * time.Minute, deviceCode: 15 * time.Minute,
}

// entra is the state of the sign-in.
type entra struct {
	browser string // who is at the browser
	grants  map[string]*grant
}

// grant is what a secret stands for.
type grant struct {
	user    string
	scopes  []string
	expires time.Time

	challenge, redirect string // of a code
	parent              string // the refresh token that this one was given for
}

func (s *Sim) issue(kind string, g grant) string {
	secret := fmt.Sprintf("%s.%016x", kind, s.fate.Dice(kind, uint64(s.next())).Uint64())
	g.expires = s.Now().Add(lifetimes[kind])
	s.entra.grants[secret] = &g
	return secret
}

func (s *Sim) grant(kind, secret string) *grant {
	if !strings.HasPrefix(secret, kind+".") {
		return nil
	}
	return s.entra.grants[secret]
}

// AtBrowser makes p the one who completes any sign-in from now on.
func (p Person) AtBrowser() { p.sim.locked(func() { p.sim.entra.browser = p.ID }) }

// TokenFile returns the token file of a sign-in with every permission.
func (p Person) TokenFile() []byte {
	g := grant{user: p.ID, scopes: []string{"offline_access"}}
	for _, e := range endpoints {
		g.scopes = append(g.scopes, e.scope)
	}
	var token string
	p.sim.locked(func() { token = p.sim.issue(refreshToken, g) })
	return []byte(embedded(object{"refresh_token": token}))
}

// ExpireSignIns ends all of p's tokens, as 90 days without use would.
func (p Person) ExpireSignIns() {
	p.sim.locked(func() {
		for g := range maps.Values(p.sim.entra.grants) {
			if g.user == p.ID {
				g.expires = time.Time{}
			}
		}
	})
}

func denied(code string, number int, why string) object {
	return object{"error": code, "error_description": fmt.Sprintf("AADSTS%d: %s\r\nTrace ID: 0", number, why), "error_codes": []int{number}}
}

// signIn serves /{tenant}/oauth2/v2.0/{step}.
func (s *Sim) signIn(x *exchange) response {
	form := x.query
	if x.Method == http.MethodPost {
		form, _ = url.ParseQuery(x.Body) // what cannot be read is missing
	}
	var answer object
	switch step := x.params["step"]; {
	case x.params["tenant"] != Tenant:
		answer = denied("invalid_request", 90002, "Tenant not found.")
	case form.Get("client_id") != ClientID:
		answer = denied("unauthorized_client", 700016, "Application was not found in the directory.")
	case step == "authorize":
		return s.authorize(form)
	case step == "devicecode":
		code := s.issue(deviceCode, grant{scopes: strings.Fields(form.Get("scope"))})
		answer = object{"device_code": code, "user_code": "DOCKET42", "verification_uri": x.base + "/devicelogin", "expires_in": 900, "interval": 1}
	default:
		answer = s.redeem(form)
	}
	if answer["error"] != nil {
		return jsonResponse(http.StatusBadRequest, answer)
	}
	return jsonResponse(http.StatusOK, answer)
}

// authorize is the page that the browser visits.
func (s *Sim) authorize(form url.Values) response {
	back, err := url.Parse(form.Get("redirect_uri"))
	if err != nil || back.Scheme != "http" || back.Hostname() != "localhost" {
		return jsonResponse(http.StatusBadRequest, denied("invalid_request", 50011, "The redirect URI does not match."))
	}
	answer := url.Values{"state": {form.Get("state")}}
	switch {
	case s.switches.NoConsent:
		answer.Set("error", "consent_required")
		answer.Set("error_description", "AADSTS65001: The user or administrator has not consented.")
	case s.entra.browser == "" || form.Get("code_challenge_method") != "S256":
		answer.Set("error", "access_denied")
	default:
		answer.Set("code", s.issue(authCode, grant{
			user: s.entra.browser, scopes: strings.Fields(form.Get("scope")),
			challenge: form.Get("code_challenge"), redirect: form.Get("redirect_uri"),
		}))
	}
	back.RawQuery = answer.Encode()
	return response{Status: http.StatusFound, Header: http.Header{"Location": {back.String()}}}
}

// redeem is the token endpoint.
func (s *Sim) redeem(form url.Values) object {
	var g *grant
	switch form.Get("grant_type") {
	case "authorization_code":
		g = s.grant(authCode, form.Get("code"))
		delete(s.entra.grants, form.Get("code"))
		proof := sha256.Sum256([]byte(form.Get("code_verifier")))
		if g != nil && (g.challenge != base64.RawURLEncoding.EncodeToString(proof[:]) || g.redirect != form.Get("redirect_uri")) {
			return denied("invalid_grant", 501481, "The code_verifier does not match the code_challenge.")
		}
	case "urn:ietf:params:oauth:grant-type:device_code":
		switch g = s.grant(deviceCode, form.Get("device_code")); {
		case g == nil:
		case s.entra.browser == "":
			return denied("authorization_pending", 70016, "Authorization is pending.")
		case s.switches.BlockDeviceCode:
			return denied("invalid_grant", 53003, "Access has been blocked by Conditional Access policies.")
		default:
			g.user = s.entra.browser
		}
	case "refresh_token":
		if g = s.grant(refreshToken, form.Get("refresh_token")); g != nil && s.switches.SingleUseTokens {
			delete(s.entra.grants, g.parent)
		}
	}
	switch {
	case g == nil:
		return denied("invalid_grant", 9002313, "Invalid request. Request is malformed or invalid.")
	case s.switches.NoPublicFlows:
		return denied("invalid_client", 7000218, "The request body must contain client_assertion or client_secret.")
	case s.switches.NoConsent:
		return denied("invalid_grant", 65001, "The user or administrator has not consented.")
	case s.Now().After(g.expires):
		return denied("invalid_grant", 700082, "The refresh token has expired due to inactivity.")
	}
	next := grant{user: g.user, scopes: g.scopes, parent: form.Get("refresh_token")}
	answer := object{"token_type": "Bearer", "expires_in": 3599, "access_token": s.issue(accessToken, next)}
	if slices.Contains(g.scopes, "offline_access") {
		answer["refresh_token"] = s.issue(refreshToken, next)
	}
	return answer
}
