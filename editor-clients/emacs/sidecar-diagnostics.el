;;; sidecar-diagnostics.el --- Errors out, hints in  -*- lexical-binding: t; -*-

;;; Commentary:

;; Errors are read from Flymake and Flycheck.  Hints are shown through Flymake.

;;; Code:

(require 'cl-lib)
(require 'flymake)
(require 'map)
(require 'seq)
(require 'sidecar-server)

(defvar sidecar-mode)
(defvar flycheck-current-errors)
(declare-function flycheck-error-checker "ext:flycheck")
(declare-function flycheck-error-id "ext:flycheck")
(declare-function flycheck-error-level "ext:flycheck")
(declare-function flycheck-error-level-severity "ext:flycheck")
(declare-function flycheck-error-message "ext:flycheck")
(declare-function flycheck-error-region-for-mode "ext:flycheck")

(defconst sidecar--max-diagnostics 1000)

(defvar-local sidecar--report nil "The function through which Flymake takes hints.")

(defun sidecar--position (point)
  "Return POINT as an LSP position."
  (save-excursion
    (goto-char point)
    (list :line (1- (line-number-at-pos)) :character (- (point) (progn (forward-line 0) (point))))))

(defun sidecar--point (position)
  "Return the point at the LSP POSITION."
  (goto-char (point-min))
  (forward-line (plist-get position :line))
  (min (+ (point) (plist-get position :character)) (line-end-position)))

(defun sidecar--flymake-errors ()
  "Return Flymake's errors, each as (BEGIN END SOURCE CODE MESSAGE)."
  (cl-loop for found in (flymake-diagnostics)
           for type = (flymake-diagnostic-type found)
           ;; Eglot keeps what its server said, which is what other editors report too.
           for data = (flymake-diagnostic-data found)
           for original = (and (proper-list-p data) (alist-get 'eglot-lsp-diag data))
           when (eq (or (get type 'flymake-category) type) 'flymake-error)
           collect (list (flymake-diagnostic-beg found) (flymake-diagnostic-end found)
                         (or (plist-get original :source) (flymake-diagnostic-backend found))
                         (plist-get original :code)
                         (or (plist-get original :message) (flymake-diagnostic-text found)))))

(defun sidecar--flycheck-errors ()
  "Return Flycheck's errors, each as (BEGIN END SOURCE CODE MESSAGE)."
  (cl-loop for found in (bound-and-true-p flycheck-current-errors)
           for (begin . end) = (flycheck-error-region-for-mode found 'symbols)
           when (>= (flycheck-error-level-severity (flycheck-error-level found))
                    (flycheck-error-level-severity 'error))
           collect (list begin end (flycheck-error-checker found) (flycheck-error-id found)
                         (or (flycheck-error-message found) ""))))

(defun sidecar--forward (&rest _)
  "Send the buffer's errors, if they have changed.
Hints are notes, and so stay out."
  (when sidecar-mode
    (sidecar--quietly
      (let ((errors (seq-take (append (sidecar--flymake-errors) (sidecar--flycheck-errors))
                              sidecar--max-diagnostics)))
        (when-let* (((not (equal errors sidecar--sent)))
                    (uri (sidecar--sync)))
          (setq sidecar--sent errors)
          (sidecar--notify :sidecar/diagnostics
                           :uri uri :diagnostics (vconcat (mapcar #'sidecar--diagnostic errors))))))))

(defun sidecar--diagnostic (found)
  "Return the error FOUND in LSP's shape."
  (pcase-let ((`(,begin ,end ,source ,code ,message) found))
    (list :range (list :start (sidecar--position begin) :end (sidecar--position end))
          :severity 1
          :source (and (or (stringp source) (symbolp source)) (format "%s" source))
          :code (and code (format "%s" code))
          :message message)))

(defun sidecar-flymake (report &rest _)
  "Give sidecar's hints to REPORT, now and whenever they change.
This is a Flymake backend."
  (setq sidecar--report report)
  (sidecar--report-hints))

(defun sidecar--report-hints ()
  "Replace the hints in Flymake."
  (when (and flymake-mode sidecar--report)
    (sidecar--quietly
      (funcall sidecar--report (mapcar #'sidecar--note sidecar--hints)
               :region (cons (point-min) (point-max))))))

(defun sidecar--note (hint)
  "Return HINT as a Flymake note, whose data is the id of its memory."
  (let ((begin (sidecar--point (map-nested-elt hint '(:range :start))))
        (end (sidecar--point (map-nested-elt hint '(:range :end)))))
    (flymake-make-diagnostic (current-buffer) begin (max end (1+ begin)) :note
                             (plist-get hint :message) (map-nested-elt hint '(:data :id)))))

(defun sidecar--add-backend ()
  "Add the Flymake backend again.
Eglot removes all but its own as it starts."
  (when sidecar-mode
    (add-hook 'flymake-diagnostic-functions #'sidecar-flymake nil t)))

(provide 'sidecar-diagnostics)
;;; sidecar-diagnostics.el ends here
