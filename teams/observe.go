package teams

import (
	"errors"
	"net/http"
)

// Exchange is what became of one try at a request to Graph.
type Exchange struct {
	Sent   bool // It was not held back for want of a sign-in.
	Status int  // 0 if no reply came

	SignedOut bool // The sign-in needs a person.
}

// Accepted reports whether Graph has taken the request, and so the sign-in.
func (x Exchange) Accepted() bool {
	return x.Status >= http.StatusOK && x.Status < http.StatusMultipleChoices
}

func (c *Client) tell(x Exchange) {
	if observe := c.session.app.Observe; observe != nil {
		observe(x)
	}
}

// failed tells of an error that calls for a new sign-in, and returns any error as it is.
func (c *Client) failed(err error) error {
	if errors.Is(err, ErrSignIn) {
		c.tell(Exchange{SignedOut: true})
	}
	return err
}
